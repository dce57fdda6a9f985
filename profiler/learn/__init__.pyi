from .targets import Target as Target
from .thresholds import best_f1_threshold as best_f1_threshold
