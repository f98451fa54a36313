from huaslim.cli.main import program

program()
