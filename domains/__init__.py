"""The languages, one folder each."""

from synthmill.domains.intlists.language import IntLists
from synthmill.domains.sygus.language import Sygus
from synthmill.domains.text.language import Text
from synthmill.search.language import Language
from synthmill.search.registry import Registry

# A task that names no domain gets the first of these whose types fit its examples.
BY_EXAMPLES: tuple[Language, ...] = Text(), IntLists()
BUILT_IN = {language.name: language for language in (*BY_EXAMPLES, Sygus())}
LANGUAGES = Registry(BUILT_IN)
