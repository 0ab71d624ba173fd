"""Seeded HTML that looks like sites and apps. Each word stands in a <w-> element."""

from html import escape

from training.drawing.chance import WHITE, Chance, mixed
from training.drawing.wording import COMMON, SCRIPTS, figure, punctuated, words

_FONTS = ["Roboto", "Open Sans", "Liberation Sans", "Noto Sans", "DejaVu Sans", "Carlito"] * 2
_FONTS += ["Liberation Serif", "Noto Serif", "Nimbus Sans", "Quicksand"]
_CODE = ["def @(@, @=#):", "return @.@[#]", "if (@ != #) {", "}", "$ @ --@ ./@", "let @ = '@';"]
_ICONS = [
    "M3 6h18M3 12h18M3 18h18",
    "M4 12l5 6L20 6",
    "M3 11l9-8 9 8v10H3z",
    "M3 5h18v14H3zl9 8 9-8",
    "M15 15l6 6M3 10a7 7 0 1 0 0-.1",
    "M4 21c0-9 16-9 16 0M8 7a4 4 0 1 0 0-.1",
    "M12 2l3 7h7l-6 5 3 8-7-5-7 5 3-8-6-5h7z",
    "M12 3v12m-5-5l5 5 5-5M4 20h16",
]
_CSS = """
body{margin:0;overflow:hidden;background:var(--paper);color:var(--ink)}
w-{white-space:nowrap} a{color:var(--link)} small{opacity:.65} p,h1,h3{margin:.4em 0}
nav,.row{display:flex;flex-wrap:wrap;gap:.6em 1.7em;align-items:center;padding:.6em 1em}
main{flex:1;min-width:0;padding:0 1em} aside{padding:.5em;background:var(--panel)}
.button,.badge{background:var(--accent);color:#fff;padding:.45em 1em;border-radius:var(--round)}
.badge{font-size:max(9px,.75em);padding:.1em .6em;border-radius:1em}
.card,.field{border:1px solid var(--rule);border-radius:var(--round);padding:.4em .8em}
.card{flex:1;box-shadow:0 1px 5px #0003;background:var(--panel)} .field{min-width:8em}
table{border-collapse:collapse;width:100%;margin:.6em 0} tr:nth-child(odd){background:var(--panel)}
td{padding:.3em .9em;border:solid var(--rule);border-width:var(--grid)}
.code{font-family:var(--mono),monospace;padding:.7em;background:#1e222a;color:#ddd;direction:ltr}
svg{width:1.3em;height:1.3em;fill:none;stroke:currentColor;stroke-width:2;flex:none}
"""


class Site:
    """One site's script, and the parts that it is made of."""

    def __init__(self, chance: Chance, width: int) -> None:
        self.chance, self.width = chance, width
        self.script = chance.pick({script: script.share for script in SCRIPTS.values()})
        if chance.maybe(0.3):
            self.script = SCRIPTS["english"]
        self.words = words(chance, self.script, 150)
        self.space = " " if self.script.spaced else ""

    def html(self) -> str:
        chance = self.chance
        dark = chance.maybe(0.3)
        paper = mixed(chance.dark(), (20, 20, 20), 0.7) if dark else WHITE
        ink = mixed(WHITE if dark else (0, 0, 0), paper, chance.uniform(0, 0.3))
        theme = f"""--paper:rgb{paper};--ink:rgb{ink};--panel:rgb{mixed(paper, ink, 0.06)};
            --rule:rgb{mixed(paper, ink, chance.uniform(0.15, 0.6))};--accent:rgb{chance.vivid()};
            --link:{"#7ab8ff" if dark else "#1558c0"};--round:{chance.choice([0, 4, 8, 16])}px;
            --grid:{chance.choice(["0", "1px", "0 0 1px"])};
            --mono:{chance.choice(["DejaVu Sans Mono", "Liberation Mono", "Inconsolata"])};
            font:{chance.randint(11, 18)}px/{chance.uniform(1.25, 1.6) * self.script.height}
            {chance.choice(_FONTS)};direction:{"rtl" if self.script.rtl else "ltr"}"""
        parts = [self.hero, self.article, self.cards, self.form, self.table, self.code, self.tools]
        main = "".join(part() for part in chance.sample(parts, len(parts)))
        side = self.menu(12) if self.width > 600 and chance.maybe(0.4) else ""
        bar = chance.choice(["", f"background:rgb{chance.dark()};color:#fff"])
        links = "".join(f"<div>{self.text(1)}</div>" for _ in range(chance.randint(2, 5)))
        return f"""<!doctype html><html lang={self.script.locales[:2]}><style>{_CSS}</style>
            <body style="{theme}"><nav style="{bar}">{self.icon()}{links}{self.button()}</nav>
            <div style=display:flex>{side and f"<aside>{side}</aside>"}<main>{main}</main></div>"""

    def text(self, most: int) -> str:
        chance, found = self.chance, []
        for index in range(chance.randint(1 + most // 3, most)):
            word = chance.choice(self.words)
            if chance.maybe(0.06):
                word = figure(chance)
            elif most > 3 and chance.maybe(0.12):
                word = punctuated(chance, word, self.script)
            found.append(_word(word if index else word.capitalize()))
        return (self.space or "&#8203;").join(found)

    def icon(self) -> str:
        return f'<svg viewBox="0 0 24 24"><path d="{self.chance.choice(_ICONS)}"/></svg>'

    def button(self) -> str:
        return f"<div class={self.chance.choice(['button', 'badge'])}>{self.text(2)}</div>"

    def menu(self, count: int) -> str:
        row = "<div class=row style=gap:.6em>{}<div>{}</div></div>"
        return "".join(row.format(self.icon(), self.text(2)) for _ in range(count))

    def gradient(self) -> str:
        one, other = self.chance.vivid(), self.chance.dark()
        return f"background:linear-gradient({self.chance.randrange(360)}deg,rgb{one},rgb{other})"

    def hero(self) -> str:
        return f"""<div style="{self.gradient()};color:#fff;padding:.7em 1.5em">
            <h1 style=font-size:{self.chance.randint(22, 48)}px>{self.text(3)}</h1>
            <p>{self.text(12)}</div>"""

    def article(self) -> str:
        tags = self.chance.choices(["span", "span", "span", "a", "b", "i", "u"], k=8)
        body = self.space.join(f"<{tag}>{self.text(7)}</{tag}>" for tag in tags)
        return f"<h3>{self.text(5)}</h3><p>{body}<ul><li>{self.text(6)}<li>{self.text(6)}</ul>"

    def cards(self) -> str:
        cards = (
            f"""<div class=card><div style="height:2.5em;{self.gradient()}"></div>
            <h3>{self.text(2)}</h3><small>{self.text(8)}</small>
            <p>{_word(figure(self.chance))}</div>"""
            for _ in range(max(self.width // 260, 2))
        )
        return f"<div class=row>{''.join(cards)}</div>"

    def form(self) -> str:
        return "".join(
            f"""<div class=row><input type={kind} {self.chance.choice(["checked", ""])}>
            <div>{self.text(2)}</div><div class=field><small>{self.text(3)}</small></div></div>"""
            for kind in self.chance.choices(["checkbox", "radio", "range", "hidden"], k=3)
        )

    def table(self) -> str:
        chance, columns = self.chance, max(self.width // 170, 2)
        rows = ["".join(f"<td><b>{self.text(1)}</b>" for _ in range(columns + 1))]
        for _ in range(chance.randint(2, 6)):
            cells = (chance.choice([figure(chance), str(chance.randrange(12))]) for _ in range(9))
            figures = "".join(f"<td>{_word(next(cells))}" for _ in range(columns))
            rows.append(f"<td>{self.text(2)}{figures}")
        return f"<table><tr>{'<tr>'.join(rows)}</table>"

    def code(self) -> str:
        chance, lines = self.chance, []
        for pattern in chance.choices(_CODE, k=5):
            fill = {"@": COMMON, "#": range(99)}
            line = "".join(str(chance.choice(fill.get(char, char))) for char in pattern)
            tokens = (
                f'<span style="color:rgb{chance.colour((0, 0.5), (0.85, 1))}">{_word(token)}</span>'
                for token in line.split()
            )
            lines.append(f"<div style=margin-left:{chance.randrange(3)}em>{' '.join(tokens)}</div>")
        return f"<div class=code>{''.join(lines)}</div>"

    def tools(self) -> str:
        parts = self.chance.choices([self.icon, self.button], k=8)
        return f"<div class=row>{''.join(part() for part in parts)}</div>"


def _word(text: str) -> str:
    return f"<w->{escape(text)}</w->"
