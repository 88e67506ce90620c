import os
import sys

# `python -m` puts the working folder first, where a user's dgp.py would shadow a library's, and where a
# folder of somebody else's results could have code imported.
# Where regiv itself comes from there, the workers must find the same copy.
if not sys.flags.safe_path and sys.path[0] == os.getcwd() != os.path.dirname(os.path.dirname(__file__)):
    del sys.path[0]

from regiv.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
