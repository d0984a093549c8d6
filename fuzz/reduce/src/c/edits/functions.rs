//! Edits to functions and their calls together.

use super::EditState;
use crate::c::syntax::{
    count_uses, declared, evaluate, functions, has_effects, ident, is_return, local, number,
    parameters,
};
use crate::c::walk::{Node, Walk};
use vouch_front::Name;
use vouch_front::ast::{
    BlockItem, Declarator, Derivation, Expr, ExprKind, ExternalItem, FunctionDefinition, Parameter,
    Parameters, Qualifiers, Specifiers, Stmt, StmtKind, TranslationUnit, TypeSpecifier,
};

fn function_names(unit: &mut TranslationUnit) -> Vec<Name> {
    functions(unit)
        .filter_map(|function| declared(&function.declarator))
        .collect()
}

fn definition(unit: &mut TranslationUnit, name: Name) -> Option<&mut FunctionDefinition> {
    functions(unit).find(|function| declared(&function.declarator) == Some(name))
}

fn arguments_of(call: &mut Expr, name: Name) -> Option<&mut Vec<Expr>> {
    match &mut call.kind {
        ExprKind::Call(callee, arguments) if ident(callee) == Some(name) => Some(arguments),
        _ => None,
    }
}

/// Makes a call through a pointer a call of one of the functions whose address is taken. That frees
/// the others, and the table that they are in.
pub fn call_directly(state: &mut EditState) {
    let EditState {
        unit, names, sites, ..
    } = state;
    let defined = function_names(unit);
    let mut other_uses = count_uses(unit, names);
    unit.each_expr(|call| {
        if let ExprKind::Call(callee, _) = &call.kind
            && let Some(name) = ident(callee)
        {
            other_uses[name.index()] = other_uses[name.index()].saturating_sub(1);
        }
    });
    unit.each_expr(|call| {
        if let ExprKind::Call(callee, _) = &mut call.kind
            && ident(callee).is_none()
        {
            for &target in defined.iter().filter(|it| other_uses[it.index()] > 0) {
                if sites.take() {
                    callee.kind = ExprKind::Ident(target);
                }
            }
        }
    });
}

/// A parameter becomes a local variable, which starts as the first call's argument.
pub fn remove_parameters(state: &mut EditState) {
    let EditState {
        unit, names, sites, ..
    } = state;
    for name in function_names(unit) {
        let all = definition(unit, name).map_or(Vec::new(), |function| {
            parameters(&function.declarator).to_vec()
        });
        let is_main = names.text(name) == "main";
        let takes_all = is_main && !all.is_empty() && sites.take();
        for (index, parameter) in all.into_iter().enumerate().rev() {
            if !(if is_main { takes_all } else { sites.take() }) {
                continue;
            }
            let mut first = None;
            unit.each(|node| match node {
                Node::Declarator(declarator) if declared(declarator) == Some(name) => {
                    remove_parameter(declarator, index)
                }
                Node::Expr(call) => {
                    if let Some(arguments) =
                        arguments_of(call, name).filter(|arguments| index < arguments.len())
                    {
                        first.get_or_insert(arguments.remove(index));
                    }
                }
                _ => {}
            });
            // `argc` is 1.
            let value = first.unwrap_or_else(|| number(names, if index == 0 { "1" } else { "0" }));
            if let Some(function) = definition(unit, name) {
                function.body.items.insert(0, local(parameter, value));
            }
        }
    }
}

fn remove_parameter(declarator: &mut Declarator, index: usize) {
    if let Some(Derivation::Function {
        parameters: Parameters::Prototype { parameters, .. },
        ..
    }) = declarator.derivations.first_mut()
        && index < parameters.len()
    {
        parameters.remove(index);
        if parameters.is_empty() {
            let specifiers = Specifiers {
                types: vec![TypeSpecifier::Void],
                ..Specifiers::default()
            };
            parameters.push(Parameter {
                specifiers,
                declarator: Declarator::default(),
                attributes: Vec::new(),
            });
        }
    }
}

/// Makes a function `void`. `main` may do without its last `return` as it is.
pub fn return_nothing(state: &mut EditState) {
    let EditState {
        unit, names, sites, ..
    } = state;
    let make_void = |specifiers: &mut Specifiers, declarator: &mut Declarator| {
        specifiers.types = vec![TypeSpecifier::Void];
        specifiers.qualifiers = Qualifiers::default();
        declarator.derivations.truncate(1);
    };
    for name in function_names(unit) {
        let Some(function) = definition(unit, name).filter(|_| sites.take()) else {
            continue;
        };
        if let Some(BlockItem::Statement(Stmt {
            kind: StmtKind::Return(Some(mut value)),
            ..
        })) = function.body.items.pop_if(|item| is_return(item))
            && has_effects(&mut value)
        {
            function.body.items.push(evaluate(value));
        }
        if names.text(name) == "main" {
            continue;
        }
        function.body.each(|node| {
            if let Node::Stmt(Stmt {
                kind: StmtKind::Return(value),
                ..
            }) = node
            {
                *value = None;
            }
        });
        make_void(&mut function.specifiers, &mut function.declarator);
        unit.each_declared(|specifiers, it| {
            if declared(&it.declarator) == Some(name) {
                make_void(specifiers, &mut it.declarator);
            }
        });
    }
}

/// Moves the body of a function that has one call to just before the statement that makes it, and
/// replaces the call by the value returned. A function that is only a `return` replaces all its
/// calls.
pub fn inline(state: &mut EditState) {
    let EditState {
        unit, names, sites, ..
    } = state;
    let uses = count_uses(unit, names);
    for name in function_names(unit) {
        let Some(function) = definition(unit, name) else {
            continue;
        };
        let is_formula = matches!(&function.body.items[..], [only] if is_return(only));
        if !(uses[name.index()] == 1 || uses[name.index()] > 1 && is_formula) || !sites.take() {
            continue;
        }
        let parameters = parameters(&function.declarator).to_vec();
        let mut body = function.body.items.clone();
        let result = match body.pop_if(|item| is_return(item)) {
            Some(BlockItem::Statement(Stmt {
                kind: StmtKind::Return(Some(value)),
                ..
            })) => value,
            _ => number(names, "0"),
        };
        if uses[name.index()] == 1 {
            inline_body(unit, name, &parameters, body, &result);
            continue;
        }
        unit.each_expr(|call| {
            let Some(arguments) = arguments_of(call, name).map(std::mem::take) else {
                return;
            };
            *call = result.clone();
            call.each_expr(|used| {
                let index = parameters.iter().position(|it| {
                    ident(used).is_some() && declared(&it.declarator) == ident(used)
                });
                if let Some(argument) = index.and_then(|index| arguments.get(index)) {
                    *used = argument.clone();
                }
            });
        });
    }
}

fn inline_body(
    unit: &mut TranslationUnit,
    name: Name,
    parameters: &[Parameter],
    body: Vec<BlockItem>,
    result: &Expr,
) {
    let mut body = Some(body);
    unit.each_block(|block| {
        for index in 0..block.items.len() {
            let mut found = None;
            block.items[index].each_expr(|call| {
                if let Some(arguments) = arguments_of(call, name).filter(|_| body.is_some()) {
                    found = Some(std::mem::take(arguments));
                    *call = result.clone();
                }
            });
            if let Some(arguments) = found {
                let locals = parameters
                    .iter()
                    .cloned()
                    .zip(arguments)
                    .map(|(parameter, value)| local(parameter, value));
                block
                    .items
                    .splice(index..index, locals.chain(body.take().unwrap_or_default()));
                return;
            }
        }
    });
}

/// Moves a definition up to the place of its prototype.
pub fn define_before_use(state: &mut EditState) {
    let EditState { unit, sites, .. } = state;
    for name in function_names(unit) {
        let declares = |item: &ExternalItem| match item {
            ExternalItem::Declaration(it) => {
                matches!(&it.declarators[..], [only] if declared(&only.declarator) == Some(name))
            }
            _ => false,
        };
        let defines = |item: &ExternalItem| match item {
            ExternalItem::Function(it) => declared(&it.declarator) == Some(name),
            _ => false,
        };
        if let Some(prototype) = unit.items.iter().position(declares)
            && let Some(body) = unit.items.iter().position(defines)
            && sites.take()
        {
            unit.items.swap(prototype, body);
            unit.items.remove(body);
        }
    }
}
