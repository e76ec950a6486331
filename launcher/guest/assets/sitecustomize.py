# On macOS, pip 24.2 and later have trustd check certificates, and the box cannot reach it. Without this module they
# do as older ones do. Their option for that is an error in those, and Apple's pip is one.
import os
import sys

sys.modules["pip._vendor.truststore"] = None

# Python loads one module of this name, so load the one that this hides, such as Homebrew's.
sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
this = sys.modules.pop(__name__)
try:
    import sitecustomize
except ImportError:
    sys.modules[__name__] = this
