from source_gmail.run import run

run()
