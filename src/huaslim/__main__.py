from huaslim.cli.main import main

main()
