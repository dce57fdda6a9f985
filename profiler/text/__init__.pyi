from .copies import copy_groups as copy_groups
from .lsa import LatentTopics as LatentTopics
from .ngrams import NGrams as NGrams
from .style import Style as Style
from .tokenizer import Tokenizer as Tokenizer
from .vectors import WordVectors as WordVectors
