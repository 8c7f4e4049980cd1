from destination_warehouse.run import run

run()
