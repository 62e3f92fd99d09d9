"""Small additions to MLflow's page, so that a reviewer's first sight is the model registry."""

from flask import Response, request

# MLflow draws a description's tables without spacing, and first opens on its chat assistant.
_HEAD = b"""
<style>
.note-editor-preview-content table { border-collapse: collapse; margin-bottom: 16px; }
.note-editor-preview-content :is(th, td) {
  padding: 3px 20px 3px 0; text-align: left; vertical-align: top; border-bottom: 1px solid #8884;
}
</style>
<script>
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] = "true";
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
if (!location.hash) location.hash = "#/models";
</script>
</head>"""


def adjust_page(response: Response) -> Response:
    if request.path == "/" and response.status_code == 200:
        response.direct_passthrough = False
        response.set_data(response.get_data().replace(b"</head>", _HEAD, 1))
    return response
