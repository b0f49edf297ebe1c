from typing import Any, ClassVar

from axes.models import AccessAttempt
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.utils import timezone

from library.models.journal import Catalogue, new_token


class Role(models.IntegerChoices):
    """What an account may do. Each role may do all that the ones before it may."""

    READER = 1
    EDITOR = 2
    ADMINISTRATOR = 3


class AccountManager(BaseUserManager["Account"]):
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

    objects: ClassVar[AccountManager] = AccountManager()

    USERNAME_FIELD = "username"
    REQUIRED_FIELDS = ["email"]

    def save(self, **options: Any) -> None:
        """Saves the account. A new password, however it was set, lifts the lockouts of its name.

        The first administrator is the owner, and gets the readings that were imported before there was an account.
        """
        has_new_password = self._password is not None  # type: ignore[attr-defined]
        if self._state.adding and self.is_administrator:
            owner = Catalogue.objects.get().owner_reader
            self.reader = self.reader if Account.objects.filter(reader=owner).exists() else owner
        super().save(**options)
        if has_new_password:
            AccessAttempt.objects.filter(username=self.username).delete()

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
