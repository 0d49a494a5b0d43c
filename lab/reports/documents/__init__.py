"""A report or a comparison as Markdown or LaTeX. Text from users and models is never read as markup."""
