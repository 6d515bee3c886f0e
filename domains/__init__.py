"""The languages, one folder each."""

from synthmill.domains.intlists.language import IntLists
from synthmill.domains.text.language import Text
from synthmill.search.language import Language

# A task that names no domain gets the first one whose types fit its examples.
LANGUAGES: dict[str, Language] = {language.name: language for language in (Text(), IntLists())}
