class _T:
    def __init__(self):
        self.set = {}
        self.seen = {}

    def __getattr__(self, n):
        def f(d):
            self.seen[n] = d
            return self.set.get(n, d)

        self.__dict__[n] = f
        return f


T = _T()
