from entail_core.cli import main

main(prog_name="entail")
