from library.forms.actions import ActionForm, Text
from library.journal.conditions import only_if
from library.journal.writing import Outcome
from library.models import Account
from library.operations.as_shown import same_shelf
from library.operations.shelves import remove_shelf, save_shelf
from library.search.matching import understand


class SaveShelfForm(ActionForm):
    name = Text()
    q = Text()

    def act(self, account: Account | None, name: str, q: str) -> Outcome[None]:
        return save_shelf(account, name, understand(q))


class RemoveShelfForm(ActionForm):
    name = Text()
    shown = Text()  # its search

    def act(self, account: Account | None, name: str, shown: str) -> Outcome[None]:
        with only_if(same_shelf(name, shown)):
            return remove_shelf(account, name)
