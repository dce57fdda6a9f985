from .items import Items as Items
from .summary import Summary as Summary
from .vectors import ItemVectors as ItemVectors
