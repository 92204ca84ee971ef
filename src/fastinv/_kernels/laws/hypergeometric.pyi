from .counts import CountLaw

HYPERGEOMETRIC: CountLaw
