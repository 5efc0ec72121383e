"""What each release stored still opens, whole."""

import pytest

from pikit_core import SettingsError, edit_json
from pikit_core.testing import restore_stored
from pikit_search._allowlist import add, allowlist_file, read_allowlist
from pikit_search._rules import web_url

pytestmark = pytest.mark.alone


def test_the_allowlist(sandbox, stored):
    restore_stored(sandbox, stored)
    addresses = ("https://docs.example.com/guide/a", "https://a.example.org/", "https://docs.example.com/other")
    assert [read_allowlist().allows(web_url(each)) for each in addresses] == [True, True, False]
    with edit_json(allowlist_file()) as values:
        values["version"] = 99
    before = allowlist_file().read_bytes()
    with pytest.raises(SettingsError, match="newer pikit"):
        add("example.net")
    assert allowlist_file().read_bytes() == before
