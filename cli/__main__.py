from mocapstyle_cli.app import main

main()
