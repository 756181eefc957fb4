"""The task `survival`: the risk of an event by given times, from follow-up that may be censored."""
