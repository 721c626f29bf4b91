"""How a person proves who they are: a password or the identity provider, then perhaps a code."""
