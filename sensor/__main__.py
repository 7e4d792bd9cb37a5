from sensor.cli.main import main

main()
