import subprocess
import sys

from accentor_collect.resources import bundled

SCRIPT = """
import sys
from accentor_collect.cli.main import main
import annotation_ui.app, annotation_ui.server

for command in (["--help"], ["import", sys.argv[1]], ["status"], ["export", "out"]):
    main(command, standalone_mode=False)
print("heavy:", *sorted({"torch", "transformers"} & set(sys.modules)))
"""


def test_light_commands_never_import_torch(tmp_path):
    command = [sys.executable, "-c", SCRIPT, bundled("sample_data") / "sgd"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout.splitlines()[-1] == "heavy:"


def test_the_demo_refuses_a_database_with_real_work(cli):
    cli("import", bundled("sample_data") / "sgd", "--corpus", "mine")
    assert "must not mix" in cli("demo", "--no-serve", "--db", "accentor.db", fails=True).stderr
