"""Links, CSS, starter code and the size of replies."""

import itertools
import json
import os
import typing

import pytest

from pikit_core import ToolError
from pikit_figma._assets import listed
from pikit_figma._cache import Folder, trim
from pikit_figma._design import Reach
from pikit_figma._links import Link, parse_link
from pikit_figma._outline import outline, overview
from pikit_figma._parameters import Framework, Styling
from pikit_figma._raw import file_json
from pikit_figma._reply import page, whole_or_file
from pikit_figma._sample import KEY, large, shop
from pikit_figma._snippet import snippet

pytestmark = pytest.mark.alone


def test_links():
    assert parse_link(f"figma.com/file/{KEY}/branch/Branch99/x?node-id=I1-2%3B3-4") == Link("Branch99", "I1:2;3:4")
    for bad in (f"https://notfigma.com/design/{KEY}", "../me", ""):
        with pytest.raises(ToolError):
            parse_link(bad)


def test_text_stays_text_in_all_starter_code(index):
    file = shop()
    file["document"]["children"][0]["children"][0]["children"][0]["characters"] = "<b>{x}\ud83d"
    design = index(file)
    root = design.grow(design.layer("1:2"), Reach(9))
    for framework, styling in itertools.product(typing.get_args(Framework), typing.get_args(Styling)):
        assert "&lt;b&gt;&#123;x&#125;\ufffd" in "\n".join(snippet(root, framework, styling))


def test_a_large_file_is_summarised_paged_and_kept_whole(index, tmp_path):
    index(large(1))
    design = index(file := large(210), checked=False)
    summary = page([], overview(design), 20_000)
    assert "Flow 9" in summary
    assert "and 1 more" in summary
    cut = page([], outline(design.grow(design.layer("0:1"), Reach(9)), Reach(9), {}), 10**9)
    assert len(cut.encode()) < 50_000
    assert "offset=" in cut
    assert next(listed(design.layer())).startswith("Only the first 500 icons")
    assert design.instances(design.layer()) == {"3:1": 210 * 15}
    assert "one layer to a line" in whole_or_file([], file_json(design, None), 20_000, tmp_path)
    assert json.loads(next(tmp_path.glob("*.json")).read_text()) == file


def test_the_cache_drops_what_was_used_longest_ago(sandbox):
    with sandbox.environment():
        files = [Folder(f"key{at}").write("picture", bytes(100)) for at in range(3)]
        for at, file in enumerate(files):
            os.utime(file, (at, at))
        trim(250, spared_since=10)
    assert [each.exists() for each in files] == [False, True, True]
