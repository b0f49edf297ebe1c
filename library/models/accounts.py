from typing import Any, ClassVar
from urllib.parse import urlsplit

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from library import text
from library.models.journal import Catalogue, new_token

NAME_TAKEN = "That name is taken, in these or other capitals: choose another."


class Role(models.IntegerChoices):
    """What an account may do. Each role may do all that the ones before it may."""

    READER = 1
    EDITOR = 2
    ADMINISTRATOR = 3


class Layout(models.TextChoices):
    """How a search's books are shown."""

    LIST = "list"
    GRID = "grid"
    TABLE = "table"


class AccountManager(BaseUserManager["Account"]):
    def get(self, *conditions: Any, **named: Any) -> "Account":
        """Every request gets its account by id, and building that query would cost more than running it."""
        if conditions or named.keys() != {"pk"} or not isinstance(named["pk"], int) or named["pk"].bit_length() > 63:
            return super().get(*conditions, **named)
        for account in self.raw("SELECT * FROM library_account WHERE id = %s", [named["pk"]]):
            return account
        raise self.model.DoesNotExist

    def get_by_natural_key(self, username: str | None) -> "Account":
        """Finds an account by its name in any case, or raises Account.DoesNotExist.

        Older catalogues can hold both "Ann" and "ann". Each is found by its exact name, and "ANN" finds the older.
        """
        if not (namesakes := self.namesakes(username or "")):
            raise self.model.DoesNotExist
        return self.get(pk=namesakes.get(username or "", min(namesakes.values())))

    def namesakes(self, username: str) -> dict[str, int]:
        """The ids of the accounts that have this name in any case, by exact name. SQLite folds only A to Z itself."""
        wanted = text.sign_in_name(username)
        return {name: pk for name, pk in self.values_list("username", "pk") if text.sign_in_name(name) == wanted}

    def create_user(self, username: str, email: str = "", password: str | None = None, **fields: Any) -> "Account":
        account = self.model(username=self.model.normalize_username(username), email=email or "", **fields)
        account.set_password(password)
        account.save()
        return account

    def create_superuser(self, username: str, email: str = "", password: str | None = None) -> "Account":
        return self.create_user(username, email, password, role=Role.ADMINISTRATOR)


class Account(AbstractBaseUser):
    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    email = models.EmailField(blank=True)
    role = models.PositiveSmallIntegerField(
        choices=Role,
        default=Role.READER,
        help_text="Readers browse. Editors also change books. Administrators also manage accounts.",
    )
    is_active = models.BooleanField("active", default=True, help_text="Untick to stop this account signing in.")
    # Names the account's readings in the journal and in Redis. Unlike an id, it is never used again.
    reader = models.CharField(max_length=24, unique=True, default=new_token, editable=False)
    layout = models.CharField(max_length=8, choices=Layout, default=Layout.LIST, editable=False)

    objects: ClassVar[AccountManager] = AccountManager()

    USERNAME_FIELD = "username"
    REQUIRED_FIELDS = ["email"]

    def save(self, **options: Any) -> None:
        """Saves the account. A new password, however it was set, lifts the lockouts of its name.

        The first administrator is the owner, and gets the readings that were imported before there was an account.
        """
        has_new_password = not Account.objects.filter(pk=self.pk, password=self.password).exists()
        if self._state.adding and self.is_administrator:
            owner = Catalogue.objects.get().owner_reader
            self.reader = self.reader if Account.objects.filter(reader=owner).exists() else owner
        super().save(**options)
        if has_new_password:
            AccessAttempt.objects.filter(username=self.username).delete()

    def clean(self) -> None:
        super().clean()
        if self.has_a_taken_name():
            raise ValidationError({"username": NAME_TAKEN})

    def has_a_taken_name(self) -> bool:
        """Whether the name is new to this account, and another has it in any case."""
        namesakes = Account.objects.namesakes(self.username)
        is_unchanged = self.pk is not None and namesakes.get(self.username) == self.pk
        return not is_unchanged and any(pk != self.pk for pk in namesakes.values())

    @property
    def is_editor(self) -> bool:
        return self.is_active and self.role >= Role.EDITOR

    @property
    def is_administrator(self) -> bool:
        return self.is_active and self.role >= Role.ADMINISTRATOR

    # The rest is what Django's admin asks of an account.
    is_staff = is_editor
    is_superuser = is_administrator

    def has_perm(self, permission: str, obj: object = None) -> bool:
        return self.is_editor if permission.endswith("_book") else self.is_administrator

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_editor


class ApiToken(models.Model):
    """An API token, of which only a hash is stored. A token is random and long, so a fast hash is enough."""

    account = models.ForeignKey(Account, on_delete=models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class Identity(models.Model):
    """Who an account is at an OpenID provider. Unlike a name or an email address, a subject is never given again."""

    account = models.OneToOneField(Account, on_delete=models.CASCADE, related_name="+")
    issuer = models.TextField()
    subject = models.CharField(max_length=255)
    name = models.CharField(max_length=150, blank=True)  # at the provider; only for showing

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_per_identity")]

    def __str__(self) -> str:
        host = urlsplit(self.issuer).netloc
        return f"{self.name} at {host}" if self.name else host

    @property
    def is_current(self) -> bool:
        """Whether it is at the provider that the settings name."""
        return self.issuer.rstrip("/") == settings.OIDC_URL


class Invitation(models.Model):
    """A one-time link that makes an account. Only a hash of its token is stored."""

    inviter = models.ForeignKey(Account, on_delete=models.CASCADE, related_name="+")
    note = models.CharField(max_length=60, blank=True)  # whom it is for
    role = models.PositiveSmallIntegerField(choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    # Using or revoking it empties this. The row stays, so that its form cannot make it again.
    expires = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.note or "Someone"
