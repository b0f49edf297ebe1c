"""The page that names the installation, and the manifest that lets a phone add it to its home screen."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.response import TemplateResponse
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.cache import never_cache

from library.accounts.forms import NameForm
from library.accounts.operations import name_installation
from library.journal import head
from library.models import Catalogue, Role
from library.web.access import requires
from library.web.redirects import redirect

ICONS = [("icon-192", 192, "any"), ("icon-512", 512, "any"), ("maskable-512", 512, "maskable")]


@requires(Role.ADMINISTRATOR)
@never_cache
def name_installation_page(request: HttpRequest) -> HttpResponse:
    form = NameForm(request.POST or None, initial={"installation_name": Catalogue.objects.get().name})
    if not form.is_valid():
        return TemplateResponse(request, "accounts/name.html", {"form": form})
    name_installation(form.cleaned_data["installation_name"])
    messages.success(request, "The name was saved.")
    return redirect("name-installation")


@never_cache
def manifest(request: HttpRequest) -> HttpResponse:
    """Describes the site as an app. It is open to all, since browsers ask for it without cookies."""
    name, home = head.latest().name, reverse("browse")
    icons = [
        {"src": static(f"booktags/icons/{file}.png"), "sizes": f"{side}x{side}", "type": "image/png", "purpose": use}
        for file, side, use in ICONS
    ]
    app = {
        "id": home,
        "name": name,
        "short_name": name,
        "start_url": home,
        "scope": home,
        "display": "standalone",
        "theme_color": "#ffffff",  # --card and --paper in base.css
        "background_color": "#faf8f3",
        "icons": icons,
    }
    return JsonResponse(app, content_type="application/manifest+json")
