"""Jobs on a Ray cluster, each of whose nodes opens a real sandbox for itself.

    coordinator.py  <->  driver.py  <- Ray ->  relay.py  <->  node.py  <->  a sandbox

Ray only finds the nodes and carries bytes, and only `driver.py` imports it.
"""
