from .forms import Linear as Linear
from .forms import Trees as Trees
from .learners.forest import export_forest as export_forest
from .targets import Target as Target
from .thresholds import best_f1_threshold as best_f1_threshold
