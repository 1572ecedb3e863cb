"""The billing systems that Ensue can read, charge and cancel in."""
