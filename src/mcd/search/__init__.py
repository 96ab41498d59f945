"""Which overrides of a method's settings win on held-out rows?"""
