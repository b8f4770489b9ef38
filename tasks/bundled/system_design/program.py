"""A placeholder: `prepare` puts the model that `params.model` names in its place."""
