from django.contrib.auth import views as auth_views
from django.urls import path, register_converter
from django.urls.converters import IntConverter

from library.views import (
    accounts,
    books,
    browse,
    bulk,
    cleaning,
    covers,
    demo,
    health,
    history,
    insights,
    look_ups,
    moving,
    proposals,
    readings,
    rules,
    sentence_model,
    shelves,
    tags,
    tidy,
)


class IdConverter(IntConverter):
    regex = "[0-9]{1,15}"


register_converter(IdConverter, "id")

urlpatterns = [
    path("", browse.browse, name="browse"),
    path("compare/", browse.compare, name="compare"),
    path("random/", browse.random_pick, name="random"),
    path("books/add/", books.add, name="add-book"),
    path("books/deleted/", books.deleted_books, name="deleted-books"),
    path("books/<id:book_id>/", books.show, name="book"),
    path("books/<id:book_id>/edit/", books.edit, name="edit-book"),
    path("books/<id:book_id>/delete/", books.delete, name="delete-book"),
    path("books/<id:book_id>/tags/", books.retag, name="retag-book"),
    path("books/<id:book_id>/cover/", covers.edit, name="edit-cover"),
    path("books/<id:book_id>/cover/<slug:digest>.jpg", covers.show, name="cover"),
    path("books/<id:book_id>/reading/", readings.edit, name="edit-reading"),
    path("books/mark/", readings.mark, name="mark-book"),
    path("tags/", tags.list_tags, name="tags"),
    path("tags/complete/", tags.complete, name="complete-tag"),
    path("tags/clean/", cleaning.clean_tags, name="clean-tags"),
    path("tags/tidy/", tidy.tidy, name="tidy"),
    path("tag/", tags.show_tag, name="tag"),
    path("tag/change/", tags.change_tag, name="change-tag"),
    path("proposals/", proposals.list_tags, name="proposals"),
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
    path("history/<id:change_id>/undo/", history.undo, name="undo"),
    path("insights/", insights.show_insights, name="insights"),
    path("import/", moving.choose_file, name="import"),
    path("import/<id:upload_id>/", moving.upload, name="upload"),
    path("look-up/", look_ups.start, name="look-up"),
    path("look-up/<id:job_id>/", look_ups.show, name="look-up-job"),
    path("export/", moving.export, name="export"),
    path("model/", sentence_model.show, name="model"),
    path("model/fetch/", sentence_model.fetch, name="fetch-model"),
    path("model/read/", sentence_model.read_again, name="read-again"),
    path("demo/load/", demo.load, name="load-demo"),
    path("demo/remove/", demo.remove, name="remove-demo"),
    path("setup/<str:token>/", accounts.setup, name="setup"),
    path("invitation/<str:token>/", accounts.join, name="invitation"),
    path("accounts/login/", accounts.SignIn.as_view(), name="login"),
    path("accounts/logout/", auth_views.LogoutView.as_view(), name="logout"),
    path("accounts/", accounts.show_account, name="account"),
    path("healthz", health.healthz, name="healthz"),
]
