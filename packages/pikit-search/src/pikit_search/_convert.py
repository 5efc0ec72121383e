"""A body as text. Run as a program, so that a huge or hostile one neither stalls the host nor leaves it large.

The arguments are `html` or `pdf`, the content type and the URL. The body comes on standard input, and the text goes out
as a JSON string.
"""

import io
import json
import re
import sys
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urljoin

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_FURNITURE = (
    "script, style, svg, nav, button, select, [role=navigation], [role=search], [role=banner], [role=contentinfo]"
)
_PAGE_FURNITURE = "body > header:not(:has(h1)), body > footer, body > aside, body > div > footer"
_PERMALINK_SIGNS = "¶§#🔗\u200b \n"
_MAIN_SHARE = 0.25
"""Of a page's text. An element with less is a teaser or a frame, whatever it calls itself."""
_ARTICLE_SHARE = 0.8


def text_of(body: bytes, content_type: str) -> str:
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(content_type, body)[1]


def markdown_of(html: str, url: str) -> str:
    """It goes by what the markup says it is. Scoring paragraphs, as for news, drops much of reference pages."""
    from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    title = " ".join(found.text().split()) if (found := page.css_first("head > title")) else ""
    if base := page.css_first("base[href]"):
        with suppress(ValueError):
            url = urljoin(url, base.attributes["href"])
    # Last first, so that nothing is removed after what holds it.
    for node in reversed(page.css(f":is({_FURNITURE}, {_PAGE_FURNITURE})")):
        # An accordion's headings are buttons.
        if not (node.tag == "button" and "aria-expanded" in node.attributes):
            node.decompose()
    for node in reversed(page.css("a[href^='#']")):
        if node.text().strip(_PERMALINK_SIGNS):
            node.unwrap()
        else:
            node.decompose()
    # Code must stay as it was written, and tooltips can outweigh a reference page's text.
    for node in page.css("pre a"):
        node.unwrap()
    for node in page.css("a[title]"):
        del node.attrs["title"]
    _free_code_from_tables(page)
    if (content := page.body) is None:
        return ""
    for selector, share in (("main, [role=main]", _MAIN_SHARE), ("article", _ARTICLE_SHARE)):
        inner = content.css(f":is({selector})")
        if len(inner) == 1 and len(inner[0].text(strip=True)) > share * len(content.text(strip=True)):
            content = inner[0]
    options = ConversionOptions(
        base_url=url,
        extract_metadata=False,
        compact_tables=True,
        # Or else ten to the sixth would read 106.
        sup_symbol="^",
        sub_symbol="~",
        inline_data_media="alt_text_only",
        hidden_content="reachable",
        # Some frameworks put the whole page in a form.
        preprocessing=PreprocessingOptions(remove_forms=False, remove_navigation=False),
    )
    result = convert(content.html or "", options)
    text = (result.content or "").strip()
    if any("depth" in str(warning.kind).lower() for warning in result.warnings):
        text += "\n\n[Parts that are nested too deeply are left out. raw gives the source.]"
    if target := _forwarded_to(page, url):
        text = f"[This page forwards to {target}]\n\n{text}".strip()
    return f"Title: {title[:300]}\n\n{text}" if title and text else text


def _free_code_from_tables(page: "LexborHTMLParser") -> None:
    """A Markdown cell has one line, and highlighters put a listing in a table to number it."""
    for table in reversed(page.css("table")):
        listings = [each for each in table.css("pre") if "\n" in each.text().strip()]
        if len(listings) == 2 and listings[0].text().split() == _line_numbers(listings[1].text()):
            listings[0].decompose()
        if listings:
            _unwrap_table(table, page.create_node("br"))


def _line_numbers(code: str) -> list[str]:
    return [str(number) for number, _ in enumerate(code.splitlines(), 1)]


def _unwrap_table(part: "LexborNode", line_break: "LexborNode") -> None:
    if part.tag in ("td", "th", "caption"):
        part.insert_after(line_break)
    else:
        for inner in [*part.iter()]:
            _unwrap_table(inner, line_break)
    part.unwrap(delete_empty=True)


def _forwarded_to(page: "LexborHTMLParser", url: str) -> str:
    """Static sites redirect in markup. One that is only for browsers without JavaScript is no move."""
    node = page.css_first("head > meta[http-equiv=refresh i][content]")
    if node and (found := re.search(r"""(?i)url\s*=\s*['"]?([^'"\s]+)""", node.attributes["content"] or "")):
        with suppress(ValueError):
            return urljoin(url, found[1])
    return ""


def _text_of_pdf(body: bytes) -> str:
    from pypdf import PdfReader

    pages = (page.extract_text().strip() for page in PdfReader(io.BytesIO(body)).pages)
    return "\n\n".join(f"[Page {number}]\n{text}" for number, text in enumerate(pages, 1) if text)


if __name__ == "__main__":
    kind, content_type, url = sys.argv[1:]
    body = sys.stdin.buffer.read()
    print(json.dumps(_text_of_pdf(body) if kind == "pdf" else markdown_of(text_of(body, content_type), url)))
