"""The real nft checks the sets. With -c it changes nothing."""

import re
import subprocess
from pathlib import Path

import pytest
from made_sites import alert, as_eve
from servers.running import installed

MANUAL = Path(__file__).parents[2] / "docs/attackers.md"


def check(script):
    return subprocess.run([installed("/usr/sbin/nft"), "-c", "-f", "-"], input=script, capture_output=True, text=True)


@pytest.mark.parametrize(
    "sources",
    [
        [],
        ["203.0.113.1"],
        ["203.0.113.1", "2001:db8::1", "2001:db8::2", "2001:db8:0:1::1", "2001:db8:0:1::2", "2a00::1"],
    ],
    ids=["empty", "IPv4", "both families"],
)
@pytest.mark.parametrize("horizon", ["1h", "30h", "7d"])
def test_nft_accepts_the_sets_and_the_manuals_rules(sources, horizon, cli, tmp_path):
    (tmp_path / "eve.json").write_text(as_eve([alert(1, source=source) for source in ["10.0.0.9", *sources]]))
    code, script, _ = cli("attackers", tmp_path / "eve.json", "--format", "nft", "--horizon", horizon)
    assert code == 0 and script.count("add element") == len({":" in source for source in sources})
    (rules,) = re.findall(r"```nft\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    checked = check(script + rules)
    assert (checked.returncode, checked.stderr) == (0, "")
    assert not sources or check(script.replace("203.0.113.1", "203.0.113.1111")).returncode
