from .engine import fit as fit
from .model import Top as Top
