from riskops.cli import main

main()
