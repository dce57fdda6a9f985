from .decide import best_f1_threshold as best_f1_threshold
from .targets import Target as Target
