"""Users' labels in and tasks out: records, spreadsheets, Label Studio and doccano."""
