from .counts import CountLaw

BINOMIAL: CountLaw
NEGATIVE_BINOMIAL: CountLaw
POISSON: CountLaw
