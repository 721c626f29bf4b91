"""A trial's caller waits for nothing, so even its egress check runs after the recall.

That check, the call and the records take about as much CPU as the recall did, and on a thread they
would hold the server's GIL. So a server hands its trials to a child process, through a pipe: until
the check has passed, the words may hold a secret, and must reach neither a disk nor the broker.
"""
