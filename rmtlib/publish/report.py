"""The reproduction report: every claim, by part and chapter."""

from collections.abc import Mapping
from itertools import groupby

from rmtlib.publish import claims, results, sources
from rmtlib.publish.formats import markdown_table
from rmtlib.publish.links import resolve
from rmtlib.publish.pages import claim_box

_OPENING = """# Reproduction report

Each claim below was checked by code when this book was built. The same verdicts are in
{download}`results.json <../results.json>`."""


def report(found: Mapping[str, results.Result], labels: Mapping[str, str]) -> str:
    """Return the page, as MyST."""
    found = {name: result for name, result in found.items() if result["claims"]}
    totals = {key: total for key, total in results.count_verdicts(found).items() if total}
    rows = [["chapter", *(claims.VERDICTS[key] for key in totals)]]
    for name, result in found.items():
        counts = results.count_verdicts({name: result})
        rows.append(
            [f"[{result['title']}](#report-{name})", *(str(counts[k] or "") for k in totals)]
        )
    rows.append(["**all**", *(f"**{total}**" for total in totals.values())])
    blocks = [_OPENING, markdown_table(rows, "l" + "r" * len(totals))]
    for part, names in groupby(found, sources.chapters().get):
        blocks.append(f"## {part}")
        for name in names:
            blocks.append(f"(report-{name})=\n### {found[name]['title']}")
            for claim in found[name]["claims"]:
                links = [f"[In the chapter](#claim-{claim['name']})"]
                if shown := claim.get("figure"):
                    kind = "fig" if shown in found[name]["figures"] else "tab"
                    links.append(f"[](#{kind}-{shown})")
                box = claim_box(claim, footer="\n\n" + " · ".join(links))
                blocks.append(resolve(box, labels, name, alone=False))
    return "\n\n".join(blocks) + "\n"
