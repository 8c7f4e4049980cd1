from destination_warehouse.app.cli import main

main()
