"""The assistant in the editor: Claude, on the authoring tools."""
