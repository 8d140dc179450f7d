from accentor_collect.cli.main import main

main(prog_name="accentor-collect")
