"""The address of every page. The API's routes are joined in `library.api`."""

from django.contrib.auth import views as auth_views
from django.urls import path, register_converter
from django.urls.converters import IntConverter

from library.accounts import installation, single_sign_on
from library.accounts import views as accounts
from library.backups import views as backups
from library.books import bulk, covers, readings
from library.books import views as books
from library.browsing import completions, shelves
from library.browsing import views as browsing
from library.calibre import views as calibre
from library.history import views as history
from library.importing import demo
from library.importing import views as importing
from library.insights import activity
from library.insights import views as insights
from library.lookup import views as lookup
from library.lookup.adding import views as adding
from library.proposals import views as proposals
from library.proposals.llm import views as llm
from library.proposals.model import views as sentence_model
from library.tidying import bulk_views, group_views
from library.tidying import views as tidying
from library.tidying.duplicates import views as duplicates
from library.tidying.rules import views as rules
from library.web import health


class IdConverter(IntConverter):
    regex = "[0-9]{1,15}"


register_converter(IdConverter, "id")

urlpatterns = [
    path("", browsing.browse, name="browse"),
    path("offers/", completions.complete, name="offers"),
    path("selection/", browsing.list_selected, name="selection"),
    path("compare/", browsing.compare, name="compare"),
    path("layout/", browsing.choose_layout, name="layout"),
    path("random/", browsing.random_pick, name="random"),
    path("books/add/", books.add, name="add-book"),
    path("books/scan/", adding.scan, name="scan-books"),
    path("books/deleted/", books.deleted_books, name="deleted-books"),
    path("books/<id:book_id>/", duplicates.following_merges(books.show), name="book"),
    path("books/<id:book_id>/edit/", books.edit, name="edit-book"),
    path("books/<id:book_id>/delete/", books.delete, name="delete-book"),
    path("books/<id:book_id>/tags/", books.retag, name="retag-book"),
    path("books/<id:book_id>/cover/", covers.edit, name="edit-cover"),
    path("books/<id:book_id>/cover/<slug:digest>.jpg", covers.show, name="cover"),
    path("books/<id:book_id>/reading/", readings.edit, name="edit-reading"),
    path("books/duplicates/", duplicates.list_duplicates, name="duplicate-books"),
    path("books/merge/", duplicates.merge, name="merge-books"),
    path("books/mark/", readings.mark, name="mark-book"),
    path("tags/", tidying.list_tags, name="tags"),
    path("tags/complete/", tidying.complete, name="complete-tag"),
    path("tags/clean/", bulk_views.clean_tags, name="clean-tags"),
    path("tags/tidy/", tidying.tidy, name="tidy"),
    path("tags/tidy/keep/", tidying.keep_one_tag, name="keep-one-tag"),
    path("tags/groups/", group_views.sort_into_groups, name="groups"),
    path("tag/", tidying.show_tag, name="tag"),
    path("tag/change/", tidying.change_tag, name="change-tag"),
    path("proposals/", proposals.tag_library, name="proposals"),
    path("proposals/guesses/", proposals.settle_guesses, name="guesses"),
    path("proposals/inbox/", proposals.show_inbox, name="inbox"),
    path("proposals/tag/", proposals.review_tag, name="review-tag"),
    path("proposals/next/", proposals.next_tag, name="next-proposals"),
    path("proposals/rejected/", proposals.list_rejections, name="rejections"),
    path("bulk/", bulk.bulk_edit, name="bulk-edit"),
    path("shelves/save/", shelves.save, name="save-shelf"),
    path("shelves/remove/", shelves.remove, name="remove-shelf"),
    path("rules/", rules.list_rules, name="rules"),
    path("rules/make/", rules.make, name="make-rule"),
    path("rules/remove/", rules.remove, name="remove-rule"),
    path("history/", history.list_changes, name="history"),
    path("history/<id:change_id>/", history.show_change, name="change"),
    path("history/<id:change_id>/undo/", history.undo_change, name="undo"),
    path("insights/", insights.show_insights, name="insights"),
    path("activity/", activity.show_activity, name="activity"),
    path("import/", importing.choose_file, name="import"),
    path("import/<id:upload_id>/", importing.upload, name="upload"),
    path("import/sources/<id:source_id>/", importing.missing_books, name="missing-books"),
    path("calibre/", calibre.show, name="calibre"),
    path("look-up/", lookup.start, name="look-up"),
    path("look-up/<id:job_id>/", lookup.show, name="look-up-job"),
    path("backups/", backups.list_backups, name="backups"),
    path("backups/<str:name>", backups.download, name="download-backup"),
    path("export/", backups.export, name="export"),
    path("proposals/ask/", llm.ask, name="ask-llm"),
    path("proposals/ask/<id:job_id>/", llm.show_job, name="ask-llm-job"),
    path("model/", sentence_model.show, name="model"),
    path("model/fetch/", sentence_model.fetch, name="fetch-model"),
    path("model/read/", sentence_model.embed_again, name="read-again"),
    path("demo/load/", demo.load, name="load-demo"),
    path("demo/remove/", demo.remove, name="remove-demo"),
    path("setup/<str:token>/", accounts.setup, name="setup"),
    path("invitation/<str:token>/", accounts.join, name="invitation"),
    path("accounts/login/", accounts.SignIn.as_view(), name="login"),
    path("accounts/logout/", auth_views.LogoutView.as_view(), name="logout"),
    path("accounts/oidc/callback/", single_sign_on.callback, name="single-sign-on"),
    path("accounts/", accounts.show_account, name="account"),
    path("name/", installation.name_installation_page, name="name-installation"),
    path("manifest.webmanifest", installation.manifest, name="manifest"),
    path("healthz", health.healthz, name="healthz"),
]
