"""One module or subpackage for each command. The contracts, the registry and the study loader import none of them."""
