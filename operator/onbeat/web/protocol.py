"""What an executor's API and its clients agree on."""

PORT = 8081
# No browser sends this to another origin without asking first, and no `http` action unless its author writes it in.
CLIENT_HEADER = "Onbeat-Client"
# The most runs or slots in one call, and the most of the heavier rows: attempts with output, and jobs with marks.
PAGE = 1000
SMALL_PAGE = 100
