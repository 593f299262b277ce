from numosim_eval.cli import main

main()
