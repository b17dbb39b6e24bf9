//! What has been worked out from the bodies' fields, kept for as long as a body has that field.

use std::collections::HashMap;
use std::sync::Arc;

use crate::geometry::DistanceField;
use crate::sim::BodyView;

/// A field is known by its address. Holding the field keeps another from being given that address.
pub struct FieldCache<T>(HashMap<usize, Entry<T>>);

struct Entry<T> {
    field: Arc<DistanceField>,
    value: T,
    is_used: bool,
}

fn address(view: &BodyView) -> usize {
    Arc::as_ptr(&view.field).addr()
}

impl<T> Default for FieldCache<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> FieldCache<T> {
    /// Makes a value for each field that is new, and forgets the fields that have gone.
    pub fn follow(&mut self, views: &[BodyView], make: impl Fn(&BodyView) -> T) {
        for view in views {
            let new = || Entry { field: view.field.clone(), value: make(view), is_used: true };
            self.0.entry(address(view)).or_insert_with(new).is_used = true;
        }
        self.0.retain(|_, entry| std::mem::take(&mut entry.is_used));
    }

    /// For one of the views that were last followed.
    pub fn get(&mut self, view: &BodyView) -> &mut T {
        &mut self.0.get_mut(&address(view)).expect("the view has been followed").value
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&DistanceField, &mut T)> {
        self.0.values_mut().map(|entry| (&*entry.field, &mut entry.value))
    }
}
