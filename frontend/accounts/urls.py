from django.contrib.auth import views as auth
from django.urls import path

from frontend.accounts import views
from frontend.accounts.forms import SignInForm

sign_in = auth.LoginView.as_view(template_name="accounts/sign_in.html", authentication_form=SignInForm)
urlpatterns = [
    path("", views.home, name="home"),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-out/", auth.LogoutView.as_view(), name="sign-out"),
    path("join/<slug:secret>/", views.join, name="join"),
    path("account/", views.account, name="account"),
    path("account/tokens/", views.personal_token, name="personal-token"),
    path("studies/<slug:slug>/token/", views.token, name="token"),
]
